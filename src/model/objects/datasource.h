#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/objects/object.h"
#include "model/validation/issue.h"

namespace lockstep::model {

// The type of the stored row that holds a datasource's sealed password, under the datasource's name. It is no type of
// item and has no history, so no route serves it.
inline constexpr std::string_view kSecretType = "sys_secret";

inline constexpr std::string_view kInMemory = ":memory:";

// A compiled `datasource` item.
struct Datasource {
  // Nothing in it names a file or a socket of this machine.
  struct Server {
    std::string host = "localhost";
    std::string port = "5432";
    std::string database;
    std::string user = "postgres";
    std::string schema;
    std::string application;
    std::string ssl_mode = "prefer";
    std::string authority;  // A certificate, as PEM. Empty for the system's.
  };

  std::string name;
  bool is_postgres = false;
  Server server;         // For PostgreSQL.
  std::string filename;  // For SQLite.

  bool is_active = true;
  bool is_managed = true;      // Whether Lockstep may make tables in it.
  bool allows_writes = false;  // To external tables.
  std::vector<std::string> allowed_schemas;
  std::size_t connections = 10;
  std::size_t min_connections = 0;
  std::optional<std::chrono::milliseconds> idle_timeout;
  std::chrono::seconds connect_timeout{2};
  std::optional<std::chrono::milliseconds> statement_timeout;
};

// Any issue makes the result unfit for use. Whatever this version could not honour is one.
Datasource compile_datasource(const json::Value& body, Issues& issues);

// Why the object cannot be served from this datasource, which is its own.
std::optional<Issue> fault_in_binding(const ObjectSchema& object, const Datasource& datasource);

// Whether a URL holds a password.
bool has_password(std::string_view url);

// Takes out of a body the credentials that a save would refuse, and gives their keys in `config`.
std::vector<std::string> redact_credentials(json::Object& body);

// What a datasource's password is sealed for.
std::string place_of_password(std::string_view datasource);

}  // namespace lockstep::model
