#include "engine/reports/cluster.h"

#include "engine/accounts/account_gate.h"
#include "store/change_log.h"
#include "store/replicas.h"

namespace lockstep::engine {

json::Object describe_cluster(View& view) {
  platform_admin(view);
  const std::vector<store::Rows> found =
      view.query({store::select_head_position(), store::select_replicas(view.now())});
  json::Array replicas;
  for (const store::Row row : found.back()) {
    const store::ReplicaRow one = store::read_replica(row);
    replicas.emplace_back(json::Object{{"id", one.id},
                                       {"version", one.version},
                                       {"position", one.position},
                                       {"startedAt", one.started_at},
                                       {"seenAt", one.seen_at}});
  }
  return {{"position", found.front().scalar_integer()}, {"replicas", std::move(replicas)}};
}

}  // namespace lockstep::engine
