#include "engine/reports/cluster.h"

#include "engine/accounts/account_gate.h"
#include "store/replicas.h"

namespace lockstep::engine {

json::Object describe_cluster(View& view) {
  platform_admin(view);
  const std::vector<store::Rows> found =
      view.query({{"SELECT coalesce(max(position), 0) FROM lockstep_head"}, store::select_replicas(view.now())});
  json::Array replicas;
  for (const store::Row row : found[1]) {
    replicas.emplace_back(json::Object{
        {"id", row[0]}, {"version", row[1]}, {"position", row.integer(2)}, {"startedAt", row[3]}, {"seenAt", row[4]}});
  }
  return {{"position", found[0][0].integer(0)}, {"replicas", std::move(replicas)}};
}

}  // namespace lockstep::engine
