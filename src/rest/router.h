#pragma once

#include "http/handler.h"
#include "rest/route.h"

namespace lockstep::rest {

// Finds a request's route, and turns whatever it throws into a reply.
class Router : public http::Handler {
 public:
  Router(engine::Engine& engine, const api::Limits& limits);  // Both must outlive this.

  http::Response handle(const http::Request& request) override;
  http::Response refuse(const Error& error) override;

 private:
  struct Entry {
    Route route;
    std::vector<std::string_view> segments;
  };

  http::Response dispatch(Exchange& exchange);

  engine::Engine& engine_;
  const api::Limits& limits_;
  std::vector<Entry> entries_;
};

}  // namespace lockstep::rest
