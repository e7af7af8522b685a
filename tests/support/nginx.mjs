// A throw-away nginx on loopback, in front of replicas.
import fs from 'node:fs';
import path from 'node:path';

import { client } from '../conformance/client.mjs';
import { Child, freePort, scratchDirectory } from './processes.mjs';
import { atEnd } from './scope.mjs';

/** As docs/operations.md has it. nginx knows nothing of /ready, and never repeats a POST that it has sent. */
export async function startNginx(scope, replicaPorts, port) {
  const directory = scratchDirectory();
  port ??= await freePort();
  const folders = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((name) => `${name}_temp_path ${name};`);
  const replicas = replicaPorts.map((each) => `server 127.0.0.1:${each} max_fails=0;`);
  fs.writeFileSync(
    path.join(directory, 'nginx.conf'),
    `daemon off; master_process off; pid nginx.pid; error_log stderr notice; events {}
    http {
      access_log off; ${folders.join(' ')}
      upstream lockstep { ${replicas.join(' ')} keepalive 16; }
      server {
        listen 127.0.0.1:${port};
        location / {
          proxy_pass http://lockstep;
          proxy_http_version 1.1;
          proxy_set_header Connection "";
          proxy_set_header Host $http_host;
          proxy_set_header X-Forwarded-For $proxy_add_x_forwarded_for;
          proxy_set_header X-Forwarded-Proto $scheme;
          client_max_body_size 100m;
          add_header X-Replica $upstream_addr always;
        }
      }
    }`,
  );
  const env = { PATH: `${process.env.PATH}:/usr/sbin` };
  const child = new Child('nginx', ['-p', directory, '-c', 'nginx.conf', '-e', 'stderr'], { env });
  atEnd(scope, () => child.stop());
  await child.printed(/nginx\/\d/, 'stderr');
  const url = `http://127.0.0.1:${port}`;
  return { url, anonymous: client({}, url) };
}
