# The JSON Schemas of the metadata types, from their makers' npm package, pinned by version and by content.
# Sets LOCKSTEP_SCHEMA_SOURCE to a generated C++ file that holds them.

lockstep_fetch_package(spec 17.4.0 2688a044639f5c1f208b52baaa5924039987ebe4bd347739d08fc99e63fc2ce9)

# The name under which the server asks for each, and its file in the package.
set(schemas
    action=ui/Action agent=ai/Agent analytics_cube=data/Cube api=api/ApiEndpoint app=ui/App book=system/Book
    capability=security/CapabilityDeclaration connector=integration/Connector dashboard=ui/Dashboard
    dataset=ui/Dataset datasource=data/Datasource doc=system/Doc email_template=system/EmailTemplateDefinition
    external_catalog=data/ExternalCatalog field=data/Field flow=automation/Flow job=system/Job mapping=data/Mapping
    object=data/Object object_extension=data/ObjectExtension page=ui/Page permission=security/PermissionSet
    position=identity/Position report=ui/Report seed=data/Seed sharing_rule=security/SharingRule skill=ai/Skill
    tool=ai/Tool translation=system/TranslationItem view=ui/ViewItemWire webhook=automation/Webhook
    view.container=ui/View hook.body=data/HookBody hook.event=data/HookEvent error.code=api/ErrorCode
    datasource.mongodb=data/MongoConfig datasource.mysql=data/MysqlConfig datasource.postgres=data/PostgresConfig
    datasource.sqlite=data/SqliteConfig)

list(TRANSFORM schemas REPLACE "^.*=(.*)$" "package/json-schema/\\1.json" OUTPUT_VARIABLE schema_files)
set(LOCKSTEP_SCHEMA_SOURCE ${PROJECT_BINARY_DIR}/generated/schema_texts.cpp)
set(embed ${PROJECT_SOURCE_DIR}/cmake/embed-schemas.mjs)
set(hook_schema ${PROJECT_SOURCE_DIR}/src/model/automation/hook.schema.json)
add_custom_command(
  OUTPUT ${LOCKSTEP_SCHEMA_SOURCE}
  COMMAND ${CMAKE_COMMAND} -E tar xf ${spec_archive} package/LICENSE ${schema_files}
  COMMAND ${LOCKSTEP_NODE} ${embed} ${LOCKSTEP_SCHEMA_SOURCE} ${hook_schema} ${schemas}
  WORKING_DIRECTORY ${spec_dir}
  DEPENDS ${embed} ${hook_schema} ${CMAKE_CURRENT_LIST_FILE}
  COMMENT "Embedding the JSON Schemas"
  VERBATIM)
