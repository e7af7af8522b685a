#pragma once

#include "engine/flows/node_performer.h"
#include "outbound/http_client.h"

namespace lockstep::engine {

// The `http` node. Each call has an `Idempotency-Key`, unless its author gives one, which a repeat has too.
class HttpNode final : public OutsideNode {
 public:
  // `client` must outlive this.
  HttpNode(NodeRegistry& registry, outbound::HttpClient& client) : client_(client) {
    registry.outside[model::NodeKind::http] = this;
  }

  flow::NodeResult call(const NodeCall& call, const std::string& call_id) const override;

 private:
  outbound::HttpClient& client_;
};

}  // namespace lockstep::engine
