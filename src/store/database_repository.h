#pragma once

#include <string>

#include "base/function_ref.h"
#include "net/sync.h"
#include "store/item_change.h"
#include "store/reader.h"

namespace lockstep::store {

// The repository contract over one scope of the tables that the server keeps its metadata in.
//
// It is the server's own store with a blocking face. Its writes are an ItemChange each and its watch pages with an
// EventCursor, as the server's do, which only puts more into the same transaction: the guard, DDL and the audit.
// So replicas follow what is written here, and it sees what they write. It neither validates bodies nor alters tables.
class DatabaseRepository : public repository::Repository {
 public:
  // Calls run on `loop` and block their thread, which must not be a loop's. A watch looks at the history when `bus`
  // rings, and four times a second; writes made here ring it. All must outlive this.
  DatabaseRepository(Driver& driver, net::Loop& loop, net::Bell& bus, std::string org);

  std::optional<repository::Item> get(const repository::Ref& ref) override;
  std::optional<repository::Item> get_by_hash(const repository::Ref& ref, std::string_view hash) override;
  repository::Item put(const repository::Ref& ref, const json::Value& body,
                       const repository::WriteOptions& options) override;
  std::int64_t remove(const repository::Ref& ref, const repository::WriteOptions& options) override;
  std::vector<repository::Header> list(const repository::ListFilter& filter) override;
  std::vector<repository::Event> history(const repository::Ref& ref, const repository::HistoryRange& range) override;
  std::unique_ptr<repository::Watch> watch(const repository::WatchFilter& filter,
                                           std::optional<std::int64_t> since) override;

 private:
  class HistoryWatch;

  Rows read(const sql::Statement& statement);
  void write(const repository::Ref& ref, const repository::WriteOptions& options,
             base::FunctionRef<void(ItemChange&, const ItemChange::Note&)> apply);

  Driver& driver_;
  Reader reader_{driver_};
  net::Loop& loop_;
  net::Bell& bus_;
  const std::string org_;
};

}  // namespace lockstep::store
