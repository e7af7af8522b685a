#include "app/password_prompt.h"

#include <csignal>
#include <cstdio>
#include <stdexcept>

#include <termios.h>
#include <unistd.h>

#include "base/scope_exit.h"

namespace lockstep::app {
namespace {

constexpr std::size_t kLongestLine = 4096;  // Far more than a password may have.

termios terminal_before{};

void restore_terminal() { tcsetattr(STDIN_FILENO, TCSANOW, &terminal_before); }

void leave_prompt(int number) {
  restore_terminal();
  std::signal(number, SIG_DFL);
  std::raise(number);
}

std::string read_line() {
  std::string line;
  for (int c = std::getchar(); c != EOF && c != '\n' && line.size() < kLongestLine; c = std::getchar())
    line += static_cast<char>(c);
  if (line.ends_with('\r')) line.pop_back();
  if (line.empty())
    throw std::runtime_error("no password was given; type or pipe one, set LOCKSTEP_NEW_PASSWORD, or use --generate");
  return line;
}

std::string prompt_for(const char* words) {
  std::fputs(words, stderr);
  return read_line();
}

}  // namespace

std::string read_new_password() {
  if (tcgetattr(STDIN_FILENO, &terminal_before) != 0) return read_line();
  for (const int number : {SIGINT, SIGTERM, SIGQUIT}) std::signal(number, leave_prompt);
  const base::ScopeExit restore([] { restore_terminal(); });
  termios silent = terminal_before;
  silent.c_lflag = (silent.c_lflag & ~tcflag_t{ECHO}) | tcflag_t{ECHONL};
  if (tcsetattr(STDIN_FILENO, TCSAFLUSH, &silent) != 0)
    throw std::runtime_error("the terminal cannot hide a password; pipe it in, or use --generate");
  std::string password = prompt_for("New password: ");
  if (prompt_for("Again: ") != password) throw std::runtime_error("the two passwords differ; nothing was changed");
  return password;
}

}  // namespace lockstep::app
