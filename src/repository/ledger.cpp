#include "repository/ledger.h"

namespace lockstep::repository {

const Item* Ledger::find(const Ref& ref) const {
  const auto found = entries_.find(ref);
  return found != entries_.end() && found->second.item ? &*found->second.item : nullptr;
}

std::optional<Item> Ledger::get(const Ref& ref) const {
  const Item* item = find(ref);
  return item ? std::optional(*item) : std::nullopt;
}

std::optional<Item> Ledger::get_by_hash(const Ref& ref, std::string_view hash) const {
  const Item* item = find(ref);
  return item && item->hash == hash ? std::optional(*item) : std::nullopt;
}

std::optional<std::string> Ledger::hash_of(const Ref& ref) const {
  const Item* item = find(ref);
  return item ? std::optional(item->hash) : std::nullopt;
}

std::vector<Header> Ledger::list(const ListFilter& filter) const {
  std::vector<Header> headers;
  for (const auto& [ref, entry] : entries_) {
    if (headers.size() == filter.limit) break;
    if (entry.item && (filter.org.empty() || filter.org == ref.org) &&
        (filter.type.empty() || filter.type == ref.type) && ref.name.find(filter.name_contains) != std::string::npos) {
      headers.push_back(*entry.item);
    }
  }
  return headers;
}

std::optional<Event> Ledger::plan_put(const Ref& ref, std::string hash, const WriteOptions& options) const {
  const auto current = hash_of(ref);
  if (current != options.parent_version) throw Conflict(ref, options.parent_version, current);
  if (current == hash) return std::nullopt;
  return plan(current ? Op::update : Op::create, ref, std::move(hash), options);
}

Event Ledger::plan_remove(const Ref& ref, const WriteOptions& options) const {
  const auto current = hash_of(ref);
  if (!current || current != options.parent_version) throw Conflict(ref, options.parent_version, current);
  return plan(Op::remove, ref, std::nullopt, options);
}

Event Ledger::plan(Op op, const Ref& ref, std::optional<std::string> hash, const WriteOptions& options) const {
  const auto last_seq = last_seq_by_org_.find(ref.org);
  const auto entry = entries_.find(ref);
  return {.seq = last_seq == last_seq_by_org_.end() ? 1 : last_seq->second + 1,
          .op = op,
          .ref = ref,
          .hash = std::move(hash),
          .parent_hash = options.parent_version,
          .version = entry == entries_.end() ? 1 : entry->second.version + 1,
          .actor = options.actor,
          .message = options.message,
          .ts = base::now(),
          .source = options.source};
}

void Ledger::apply(const Event& event, json::Value body) {
  last_seq_by_org_[event.ref.org] = event.seq;
  if (event.previous_name) entries_[{event.ref.org, event.ref.type, *event.previous_name}].item.reset();
  Entry& entry = entries_[event.ref];
  entry.version = event.version.value_or(entry.version + 1);
  if (event.hash) {
    entry.item = Item{{event.ref, *event.hash, event.parent_hash, event.actor, event.ts, event.message, event.seq},
                      std::move(body)};
  } else {
    entry.item.reset();
  }
}

void Ledger::set_body(const Ref& ref, json::Value body) { entries_.at(ref).item.value().body = std::move(body); }

}  // namespace lockstep::repository
