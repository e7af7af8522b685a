#pragma once

#include <optional>
#include <string>

#include "catalog/item.h"
#include "engine/metadata/metadata_change.h"

// What keeps a write from undoing a change that its sender has not seen. The checks throw Error (METADATA_CONFLICT).
namespace lockstep::engine {

// How each ETag of a live body starts, for whichever reader and language.
std::string tag_prefix_of(const catalog::ItemLayer& layer);

// `if_match` is a version, an ETag, or `*` for any.
void check_if_match(const View& view, MetadataChange& change, const repository::Ref& ref, store::ItemState state,
                    const std::optional<std::string>& if_match);

// For a draft that this change begins: notes which version is live.
void note_base_of_draft(const View& view, MetadataChange& change, const repository::Ref& ref);

// For an item that has a draft.
void check_base_of_draft(const View& view, MetadataChange& change, const repository::Ref& ref);

}  // namespace lockstep::engine
