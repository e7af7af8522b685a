#pragma once

#include <string>
#include <string_view>

#include "tabular/archive.h"

// A workbook spells a character that XML cannot hold as `_x000D_`.
namespace lockstep::tabular {

std::string escape_cell_text(std::string_view text);
std::string unescape_cell_text(std::string text);

// The text of the current `si` or `is` element: its runs, without their phonetic guides.
std::string read_rich_text(XmlPart& part);

}  // namespace lockstep::tabular
