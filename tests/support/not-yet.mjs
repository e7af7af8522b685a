// The conformance cases that do not apply yet, by the feature that they wait for. All others must pass on both stores.
//
// `files` are not run. `cases` are, and must fail: a name that passes, or that matches no case, fails the run.
export const notYet = [
  { waitsFor: 'hooks and actions', files: ['logic-hooks'] },
  { waitsFor: 'formulas, CEL defaults and validation rules', files: ['logic-rules'] },
  {
    waitsFor: 'bulk writes, import and export',
    files: ['data-bulk'],
    cases: { 'data-query': ['there is no default page size, and pages never overlap even when the sort ties'] },
  },
  {
    waitsFor: 'row policies',
    cases: {
      'access-permissions': [
        'a select policy narrows lists, totals, aggregates, reads by id and write targets',
        "policies read current_user and are joined by OR, leaving out disabled ones and other positions'",
        'a negated policy admits null values, and one that cannot become a filter admits nothing',
        'a check policy judges the record as it would be after an insert or update',
      ],
    },
  },
  {
    waitsFor: 'aggregates',
    cases: {
      'access-permissions': ['filtering, sorting, grouping or aggregating on an unreadable field is refused'],
      'data-query': [
        'aggregates skip nulls; over no rows, counts and sums are 0 and the rest null',
        'groupBy gives one record for each value, null included; where comes before it and having after',
        'dates group into days, ISO weeks, months, quarters and years',
        'a malformed aggregate is refused',
      ],
    },
  },
  {
    waitsFor: 'settings',
    cases: {
      'access-settings': [
        "a namespace gives its manifest and every key's value with its source",
        'a member sees no namespaces and may neither read nor write one',
        'saved localization reaches every user at once, and null restores the default',
        'a saved value is a sys_setting row that the data API can read but not write',
        'one bad value or unknown key refuses the whole save',
        "the locale is the user's own, else Accept-Language, else the setting",
        'the timezone decides what today is for defaults, formulas and filters, and leaves instants alone',
      ],
    },
  },
  {
    waitsFor: 'managing sessions',
    cases: { 'access-signin': ["a user lists and revokes their own sessions, and no one else's"] },
  },
  {
    waitsFor: 'bans through the API',
    cases: {
      'access-signin': ['a ban ends sessions and blocks sign-in; lifting it allows sign-in but revives no session'],
    },
  },
  {
    waitsFor: 'API keys',
    cases: {
      'access-signin': [
        'an API key acts as its maker in each of three headers, and its secret is shown once',
        "a revoked API key stops at once, and members cannot see or revoke another user's key",
        'an API key stops at its expiry, which must lie in the future',
      ],
    },
  },
  {
    waitsFor: 'members and invitations',
    cases: {
      'access-signin': [
        'every user is a member of the one default organization, and no second can be made',
        'an invited address may sign up, and its membership role sets its position',
      ],
    },
  },
  {
    waitsFor: 'the array form of filters',
    cases: {
      apps: [
        'seeds are loaded once, with defaults and autonumbers, and natural keys become ids',
        'its list, search and record page queries are answered',
        'its recent items are kept per user as JSON',
      ],
      'data-query': ['the array form: conditions, groups and operator words'],
    },
  },
  {
    waitsFor: 'MCP and OpenAPI',
    cases: {
      apps: [
        'before sign-in it can read discovery, the runtime and sign-in settings, and an empty session',
        'the handshake needs credentials, and the tools declare their arguments',
        'tools describe objects and write records through the same rules and hooks as /data',
        "tools act with the key holder's permissions, and never on system objects",
        "the document lists each object's routes and both ways to authenticate",
      ],
    },
  },
  {
    waitsFor: 'password and file fields',
    cases: {
      'data-fields': [
        'a field that was never given a value reads as null, whatever its type',
        'text keeps its spaces, line breaks and characters',
        'email, url and phone are checked, and each bad field gets an entry',
        'numbers come back as numbers, also when sent as text',
        'booleans come back as booleans',
        'dates, instants and times each have one form on the way out',
        'a single choice takes an option value, not its label',
        'a multiple choice is an ordered array, and a lone value is wrapped',
        'structured fields keep their value and refuse another shape',
        'a password reads as a mask, and an empty one as null',
        'a reference must be the id of a record of its target',
        'deleting a referenced record clears, cascades or is refused, as the field says',
      ],
    },
  },
  {
    waitsFor: 'summary fields',
    cases: { 'data-fields': ['a summary follows its children as they are added, changed, moved and deleted'] },
  },
  {
    waitsFor: 'text operators and $field in filters',
    cases: {
      'data-query': [
        'negative operators and $not include rows where the field is null',
        'text operators heed case; $icontains ignores it',
        'wildcard and quote characters in text operands are literal',
        '$like and $ilike match a pattern against the whole value',
        'a field can be compared with another field of the same row',
        'a malformed filter is refused',
      ],
    },
  },
  {
    waitsFor: 'filter tokens',
    cases: {
      'data-query': [
        'date tokens stand for days counted from today',
        'tokens also give instants and the caller, but only as a whole operand',
      ],
    },
  },
  {
    waitsFor: 'nested expands',
    cases: { 'data-query': ['an expand in a body selects, filters and nests three levels deep'] },
  },
  {
    waitsFor: 'search',
    cases: {
      'data-query': [
        'search needs every word in some text field or option label, in any case',
        'searchableFields sets what is searched, and searchFields can only narrow it',
      ],
    },
  },
  {
    waitsFor: 'cloning',
    cases: {
      'data-records': [
        'the server stamps who wrote a record and when; a clone belongs to whoever made it',
        'unknown objects, records, fields and methods are refused, and nothing is written',
        'a clone copies values, takes overrides, and is checked like any new record',
        'apiEnabled false hides every data route, but not the definition',
        'apiMethods allows only the operations it lists',
        'clone false refuses cloning and nothing else',
      ],
    },
  },
];
