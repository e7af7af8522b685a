#include "engine/imports/import_file_table.h"

#include <algorithm>

#include "base/crypto.h"

namespace lockstep::engine::import_file_table {
namespace {

constexpr std::size_t kPieceBytes = std::size_t{1} << 20U;
constexpr std::string_view kSealed = "sealed ";  // Base 64 has no space.

bool has_secrets(const model::ObjectSchema* object) {
  return object != nullptr &&
         std::ranges::count(object->fields, model::Storage::secret, &model::FieldSchema::storage) > 0;
}

}  // namespace

void write(replica::Fence& fence, Call& call, const std::string& job, const std::string& object,
           const base::Spool& file) {
  std::string piece;
  std::int64_t ordinal = 0;
  const auto store_piece = [&] {
    const std::string text = base::base64(std::exchange(piece, {}));
    fence.run(call, [&](View& view) {
      admitted_caller(view);
      const bool seals = view.secret_key() != nullptr && has_secrets(view.catalog().object(object));
      view.set_off_log(true);
      view.begin().commit(
          {{"INSERT INTO lockstep_import_file (job_id, ordinal, created_at, bytes) VALUES ($1, $2, $3, $4)",
            {job, ordinal, view.now(), seals ? std::string(kSealed) + view.secret_key()->seal(text, job) : text}}});
    });
    ++ordinal;
  };
  file.read([&](std::string_view bytes) {
    if (piece.append(bytes).size() >= kPieceBytes) store_piece();
    return true;
  });
  if (!piece.empty()) store_piece();
}

base::Spool read(replica::Fence& fence, const std::string& job) {
  base::Spool file;
  Call call;
  for (std::int64_t ordinal = 0;; ++ordinal) {
    const store::Rows found = fence.run(call, [&](View& view) {
      return std::move(
          view.query({{"SELECT bytes FROM lockstep_import_file WHERE job_id = $1 AND ordinal = $2", {job, ordinal}}})
              .front());
    });
    if (found.empty()) return file;
    std::optional<std::string> text = found[0].text(0);
    if (text->starts_with(kSealed)) {
      const std::optional<model::SecretKey>& key = fence.config().secret_key;
      text = key ? key->open(text->substr(kSealed.size()), job) : std::nullopt;
    }
    const std::optional<std::string> bytes = text ? base::from_base64(*text) : std::nullopt;
    if (!bytes)
      throw Error(errors::kValidationFailed, "The job's file needs the LOCKSTEP_SECRET_KEY that it was stored with.");
    file.append(*bytes);
  }
}

sql::Statement remove(const std::string& job) { return {"DELETE FROM lockstep_import_file WHERE job_id = $1", {job}}; }

OldRows abandoned() {
  return {"lockstep_import_file", "job_id, ordinal",
          "created_at < $1 AND job_id NOT IN (SELECT id FROM lockstep_import_job WHERE completed_at IS NULL)",
          std::chrono::hours(24)};
}

}  // namespace lockstep::engine::import_file_table
