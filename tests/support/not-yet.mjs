// The conformance cases that do not apply yet, by the feature that they wait for. All others must pass on both stores.
//
// `files` are not run. `cases` are, and must fail: a name that passes, or that matches no case, fails the run.
export const notYet = [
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
];
