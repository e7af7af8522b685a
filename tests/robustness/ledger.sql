-- The database's own account of what it committed. Each write of the workload adds a row in its own transaction, so
-- a write that is applied twice has two. The triggers are deferred, so `n` is drawn as the transaction commits.
BEGIN;
LOCK TABLE effect, sys_flow_dispatch; -- The schedule is running, and a tick must be noted whole or not at all.
CREATE SCHEMA harness;
CREATE TABLE harness.ledger (n bigserial, key text NOT NULL, tag text NOT NULL, value text);

CREATE FUNCTION harness.note(text, text, text) RETURNS void LANGUAGE sql
  AS 'INSERT INTO harness.ledger (key, tag, value) VALUES ($1, $2, $3)';

CREATE PROCEDURE harness.follow(target text, events text, body text) LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE format('CREATE FUNCTION harness.%I() RETURNS trigger LANGUAGE plpgsql AS %L',
    target, format('BEGIN %s RETURN NULL; END', body));
  EXECUTE format('CREATE CONSTRAINT TRIGGER harness AFTER %s ON %I INITIALLY DEFERRED FOR EACH ROW
    EXECUTE FUNCTION harness.%I()', events, target, target);
END $$;

-- What a watch is held against.
CREATE FUNCTION harness.note_event(e sys_metadata_history) RETURNS void LANGUAGE sql AS $$
  SELECT harness.note('event', e.id, concat_ws(' ', e.event_seq, e.state, e.type, e.name, e.operation_type, e.checksum))
  WHERE e.organization_id IS NULL $$;
SELECT harness.note_event(e) FROM sys_metadata_history AS e;

-- An item's label is the tag of the write that made it, and its description is its value. A rollback brings back an
-- old label, so its own tag is in its message.
CALL harness.follow('sys_metadata_history', 'INSERT', $$
  PERFORM harness.note_event(NEW);
  IF NEW.metadata IS NULL THEN
    PERFORM harness.note(NEW.name, (metadata::json ->> 'label') || '-end', 'absent') FROM sys_metadata_history
      WHERE type = NEW.type AND name = NEW.name AND version = NEW.version - 1;
  ELSIF NEW.state <> 'draft' THEN
    PERFORM harness.note(NEW.name, coalesce(NEW.change_note, NEW.metadata::json ->> 'label'),
      NEW.metadata::json ->> 'description');
  ELSE
    PERFORM harness.note('draft', NEW.metadata::json ->> 'label', NULL);
  END IF; $$);

CALL harness.follow('sys_setting', 'INSERT OR UPDATE', $$
  PERFORM harness.note('setting', NEW.value #>> '{}', NEW.value #>> '{}'); $$);

CALL harness.follow('sys_user_permission_set', 'INSERT OR DELETE', $$
  IF TG_OP = 'INSERT' THEN
    PERFORM harness.note('grant', NEW.reason, 'present');
  ELSE
    PERFORM harness.note('grant', coalesce(nullif(current_setting('harness.tag', true), ''), OLD.reason || '-end'),
      'absent');
  END IF; $$);

CALL harness.follow('sys_session', 'INSERT OR DELETE', $$
  IF TG_OP = 'INSERT' THEN
    PERFORM harness.note(NEW.user_agent, 'begin', 'present');
  ELSE
    PERFORM harness.note(OLD.user_agent, 'end', 'absent');
  END IF; $$);

CALL harness.follow('sys_api_key', 'INSERT OR UPDATE OF revoked', $$
  IF TG_OP = 'INSERT' THEN
    PERFORM harness.note(NEW.name, 'begin', 'present');
  ELSIF NEW.revoked THEN
    PERFORM harness.note(NEW.name, 'end', 'absent');
  END IF; $$);

CALL harness.follow('cell', 'UPDATE', $$
  PERFORM harness.note(NEW.id, NEW.content, NEW.content); $$);

-- `stamp` is filled in by the field's default, so it tells under which definition the write was checked.
CALL harness.follow('entry', 'INSERT OR DELETE', $$
  IF TG_OP = 'INSERT' THEN
    PERFORM harness.note(NEW.content, 'begin', NEW.stamp);
  ELSE
    PERFORM harness.note(OLD.content, 'end', 'absent');
  END IF; $$);

CALL harness.follow('cause', 'INSERT OR UPDATE', $$
  PERFORM harness.note('cause', NEW.content, NEW.id); $$);

-- An effect is a step and the tag of the write that caused it, or a tick of the schedule.
CALL harness.follow('effect', 'INSERT', $$
  IF NEW.content = 'tick' THEN
    PERFORM harness.note('tick', NEW.id, NULL);
  ELSE
    PERFORM harness.note('effect', split_part(NEW.content, ' ', 2), split_part(NEW.content, ' ', 1));
  END IF; $$);

-- It has one row for each due time, however often that is run.
CALL harness.follow('sys_flow_dispatch', 'INSERT', $$
  PERFORM harness.note('due', NEW.id, NULL); $$);

-- Cutting a table short locks it, and a read that meets a lock takes more rounds.
ALTER TABLE cell SET (vacuum_truncate = off);
ALTER TABLE entry SET (vacuum_truncate = off);
COMMIT;
