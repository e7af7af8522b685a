#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "replica/foreign_databases.h"

namespace lockstep::app {

// Opens the databases of datasources with the two drivers. It keeps SQLite inside the data directory, and lets libpq
// use none of this process's own files, variables or credentials.
class DatabaseConnector final : public replica::Connector {
 public:
  // `main_file` is empty unless the main database is SQLite.
  DatabaseConnector(const std::string& data_directory, const std::string& main_file,
                    const store::DriverOptions& defaults);

  std::optional<model::Issue> fault_in(const model::Datasource& datasource) const override;
  std::unique_ptr<store::Driver> open(const model::Datasource& datasource, const std::string& password) const override;

 private:
  // With every link followed. Throws Error if it may not be used.
  std::filesystem::path locate(const std::string& filename) const;

  std::filesystem::path data_directory_;
  std::filesystem::path main_file_;
  store::DriverOptions defaults_;
};

}  // namespace lockstep::app
