#include "model/automation/job.h"

#include "model/platform/described_types.h"

namespace lockstep::model::job_type {
namespace {

void check(const json::Value& body, Issues& issues) { compile_job(body, issues); }

void compile(std::string_view, const json::Value& body, CompiledItem& item) {
  Issues issues;
  item.job = compile_job(body, issues);
  item.fault = summarize(issues);
}

}  // namespace

ItemType describe() {
  return {
      .name = "job",
      .plural = "jobs",
      .label = "Background Job",
      .domain = "automation",
      .writes = Writes::artifact_only,
      .load_order = 80,
      .is_run = true,
      .switch_name = "jobs",
      .check = check,
      .compile = compile,
  };
}

}  // namespace lockstep::model::job_type
