#include "app/completion.h"

#include <fmt/core.h>

#include "base/text.h"

namespace lockstep::app {
namespace {

using Entry = Outline::Entry;

// With spaces between them. Empty unless the value is one of a few words.
std::string choices_of(const Entry& entry) {
  return entry.value.find('|') == std::string::npos ? "" : base::join(base::split(entry.value, '|'), " ");
}

// TEXT is what a value without a name of its own is called.
bool may_be_path(const Entry& entry) { return base::has_word("FILE DIR TEXT", entry.value); }

std::string shell_escaped(std::string_view text, std::string_view specials) {
  std::string result;
  for (const char c : text) result.append(specials.find(c) == std::string_view::npos ? "" : "\\").push_back(c);
  return result;
}

std::string fish_quoted(std::string_view text) { return "'" + shell_escaped(text, "\\'") + "'"; }

std::string bash_offer(const Entry& entry) {
  if (may_be_path(entry)) return "compopt -o default 2>/dev/null";
  return fmt::format("words='{}'", choices_of(entry));
}

std::string bash_script(const std::vector<Outline>& commands) {
  std::string names;
  std::string cases;
  for (const Outline& command : commands) {
    names += command.name + " ";
    std::string flags;
    std::string arguments;
    for (const Entry& entry : command.entries) {
      if (entry.name.empty()) {
        if (arguments.empty() || may_be_path(entry)) arguments = bash_offer(entry);
        continue;
      }
      flags += " " + entry.name;
      if (!entry.value.empty())
        cases += fmt::format("    {}:{}:*) {} ;;\n", command.name, entry.name, bash_offer(entry));
    }
    cases +=
        fmt::format("    {}:*:{}*) words='{}' ;;\n", command.name, arguments.empty() ? "" : "-", base::trim(flags));
    if (!arguments.empty()) cases += fmt::format("    {}:*) {} ;;\n", command.name, arguments);
  }
  return fmt::format(R"sh(_lockstep() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} command='' words=''
  ((COMP_CWORD > 1)) && command=${{COMP_WORDS[1]}}
  case $command:${{COMP_WORDS[COMP_CWORD - 1]}}:$word in
    :*) words='{}--help --version' ;;
{}  esac
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}}
complete -F _lockstep lockstep
)sh",
                     names, cases);
}

std::string zsh_spec(const Entry& entry) {
  std::string flag = entry.name.empty() ? "" : fmt::format("{}[{}]", entry.name, shell_escaped(entry.help, "\\[]:"));
  if (entry.value.empty()) return flag;
  if (const std::string choices = choices_of(entry); !choices.empty()) return flag + ":value:(" + choices + ")";
  return fmt::format("{}:{}:{}", flag, entry.value, may_be_path(entry) ? "_files" : "()");
}

std::string zsh_script(const std::vector<Outline>& commands) {
  std::string names;
  std::string cases;
  for (const Outline& command : commands) {
    names += "\n    " + shell_quoted(command.name + ":" + command.summary);
    cases += fmt::format("    {}) _arguments", command.name);
    for (const Entry& entry : command.entries) cases += " \\\n      " + shell_quoted(zsh_spec(entry));
    cases += " ;;\n";
  }
  return fmt::format(R"sh(#compdef lockstep
_lockstep() {{
  local -a names=({})
  if ((CURRENT == 2)); then
    _describe command names
    return
  fi
  shift words
  ((CURRENT--))
  case $words[1] in
{}  esac
}}
if [[ $funcstack[1] == _lockstep ]]; then _lockstep "$@"; else compdef _lockstep lockstep; fi
)sh",
                     names, cases);
}

std::string fish_script(const std::vector<Outline>& commands) {
  std::string script = "complete -c lockstep -f\ncomplete -c lockstep -n __fish_use_subcommand -l help -l version\n";
  for (const Outline& command : commands) {
    script += fmt::format("complete -c lockstep -n __fish_use_subcommand -a {} -d {}\n", command.name,
                          fish_quoted(command.summary));
    for (const Entry& entry : command.entries) {
      script += fmt::format("complete -c lockstep -n '__fish_seen_subcommand_from {}'", command.name);
      if (!entry.name.empty())
        script += fmt::format(" -l {}{}", entry.name.substr(2), entry.value.empty() ? "" : " -r");
      script += may_be_path(entry) ? " -F" : " -f";
      if (const std::string choices = choices_of(entry); !choices.empty()) script += " -a " + fish_quoted(choices);
      script += fmt::format(" -d {}\n", fish_quoted(entry.help));
    }
  }
  return script;
}

}  // namespace

std::string completion_script(std::string_view shell, const std::vector<Outline>& commands) {
  if (shell == "bash") return bash_script(commands);
  return shell == "zsh" ? zsh_script(commands) : fish_script(commands);
}

std::string shell_quoted(std::string_view text) { return "'" + base::join(base::split(text, '\''), "'\\''") + "'"; }

}  // namespace lockstep::app
