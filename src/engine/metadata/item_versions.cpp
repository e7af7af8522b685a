#include "engine/metadata/item_versions.h"

#include <fmt/format.h>

#include "base/crypto.h"
#include "base/text.h"
#include "json/canonical.h"
#include "store/items.h"

namespace lockstep::engine {
namespace {

const catalog::ItemLayer* served_layer(const View& view, const repository::Ref& ref) {
  const catalog::LiveItem* item = view.catalog().item(ref.type, ref.name);
  return item != nullptr ? item->effective(store::scope_of(ref.org)) : nullptr;
}

// That of the body in force, be it one that an overlay would hide. Empty if there is none.
std::string live_version(const View& view, const repository::Ref& ref) {
  const catalog::ItemLayer* layer = served_layer(view, ref);
  return layer != nullptr ? json::version_hash(layer->own_body()) : "";
}

}  // namespace

std::string tag_prefix_of(const catalog::ItemLayer& layer) {
  return base::hex(base::sha256(layer.own_text()).substr(0, 8)) + "-";
}

void check_if_match(const View& view, MetadataChange& change, const repository::Ref& ref, store::ItemState state,
                    const std::optional<std::string>& if_match) {
  if (!if_match) return;
  const bool has_row = change.items().current(ref).row(state).has_value();
  if (*if_match == "*" && has_row) return;

  // A proxy that compresses a reply weakens its tag. A tag is the live body's, so it says nothing of a draft.
  const std::string_view sent = *if_match;
  const std::string_view tag = sent.starts_with("W/") ? base::unquote(sent.substr(2)) : sent;
  const catalog::ItemLayer* layer = state == store::ItemState::draft && has_row ? nullptr : served_layer(view, ref);
  if (layer != nullptr && tag.starts_with(tag_prefix_of(*layer))) return;
  change.items().require_version(ref, state, if_match);
}

void note_base_of_draft(const View& view, MetadataChange& change, const repository::Ref& ref) {
  change.add({store::set_draft_base(ref, live_version(view, ref))});
}

void check_base_of_draft(const View& view, MetadataChange& change, const repository::Ref& ref) {
  const store::Rows found = change.transaction().round({store::select_draft_base(ref)}).front();
  const std::optional<std::string> began_at = found.empty() ? std::nullopt : found[0].optional_text(0);
  if (!began_at || *began_at == live_version(view, ref)) return;
  throw Error(errors::kMetadataConflict,
              fmt::format("The live {} '{}' has changed since this draft began, and publishing would undo that. "
                          "Discard the draft and begin again, or add force=true.",
                          ref.type, ref.name));
}

}  // namespace lockstep::engine
