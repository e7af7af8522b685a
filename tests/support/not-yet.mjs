// The conformance cases that do not apply yet, by the feature that they wait for. All others must pass on both stores.
//
// `files` are not run. `cases` are, and must fail: a name that passes, or that matches no case, fails the run.
export const notYet = [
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
