#pragma once

#include "base/instruments.h"

// What this process counts, for /metrics. To add a figure, add a line here and one in docs/monitoring.md.
// Include this from .cpp files only, so that a new line rebuilds little.
namespace lockstep::metrics {

inline Gauge http_connections{"lockstep_http_connections", "Open connections of clients."};
inline Gauge http_in_flight{"lockstep_http_requests_in_flight", "Requests whose reply is being worked out."};
inline Counter unavailable{"lockstep_unavailable_total", "Requests that were answered with 503."};
inline Counter database_wait{"lockstep_database_wait_seconds_total", "Time that requests have spent in round trips."};
inline Gauge watchers{"lockstep_watchers", "Open watches of the metadata."};

inline Counter stale_reruns{"lockstep_reruns_total", "Tries that were thrown away.", R"(reason="stale")"};
inline Counter locked_reruns{"lockstep_reruns_total", "", R"(reason="lock")"};
inline Counter principal_hits{"lockstep_principal_cache_total", "Look-ups of a session or a key.", R"(result="hit")"};
inline Counter principal_misses{"lockstep_principal_cache_total", "", R"(result="miss")"};

inline Gauge log_position{"lockstep_log_position", "How far this replica has followed the change log."};
inline Timer catch_up{"lockstep_catch_up_duration_seconds", "Reading and compiling what changed."};
inline Counter reloads{"lockstep_reloads_total", "Catch-ups that had to load everything."};
inline Counter heartbeat_failures{"lockstep_heartbeat_failures_total", "Failed reports to the list of replicas."};

inline Gauge pool_limit{"lockstep_pool_connections_limit", "Connections to databases that requests may use."};
inline Gauge pool_in_use{"lockstep_pool_connections_in_use", "Those that are in use."};
inline Gauge pool_waiting{"lockstep_pool_waiting", "Reads and writes that wait for one."};
inline Counter pool_wait{"lockstep_pool_wait_seconds_total", "Time that they have waited."};

// Counts as waiting for a connection while it lives.
class PoolWait {
 private:
  const Raised waiting_{pool_waiting};
  const Timed<Counter> timed_{pool_wait};
};

}  // namespace lockstep::metrics
