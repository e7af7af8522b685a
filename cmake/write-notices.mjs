// Writes the notices of all that is compiled or embedded in the program, from the files of the packages themselves.
// Arguments: the file to write, the prefix under which QuickJS was found, and the npm archives.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';

const [output, quickjsPrefix, ...archives] = process.argv.slice(2);

const section = (title, text) => `${'='.repeat(79)}\n${title}\n${'='.repeat(79)}\n\n${text.trimEnd()}\n`;

// Debian lists each of Boost's files, in 2 MB. The libraries that are used here are all under its own licence.
const boostLicence = (text) => text.match(/^License: BSL-1\.0\n( .*\n)+/m)?.[0] ?? text;

const libraries = [
  { title: 'QuickJS (MIT), linked in', name: 'libquickjs', prefix: quickjsPrefix },
  { title: 'Boost (BSL-1.0): Asio, Beast and other headers', name: 'libboost1.81-dev', excerpt: boostLicence },
  { title: 'CLI11 (BSD-3-Clause): headers', name: 'libcli11-dev' },
  { title: 'cpp-httplib (MIT): headers', name: 'libcpp-httplib-dev' },
  { title: 'fmt (MIT): headers', name: 'libfmt-dev' },
  { title: 'spdlog (MIT): headers', name: 'libspdlog-dev' },
  { title: 'CCTZ (Apache-2.0): headers', name: 'libcctz-dev' },
];

function libraryNotice({ title, name, prefix = '/usr', excerpt = (text) => text }) {
  const file = path.join(prefix, 'share/doc', name, 'copyright');
  if (fs.existsSync(file)) return section(title, excerpt(fs.readFileSync(file, 'utf8')));
  console.error(`${file} is missing. Before passing the program on, add that notice to ${output}.`);
  return section(title, 'The system on which this was built had no copy of its notice.');
}

const unpack = (archive, ...members) =>
  execFileSync('tar', ['-xzOf', archive, ...members], { encoding: 'utf8', maxBuffer: 1 << 28 });

/** A bundle keeps a few of its parts' licence comments, and the names of its `vendor-` files tell of others. */
function bundledParts(archive) {
  const listing = execFileSync('tar', ['-tzf', archive], { encoding: 'utf8' });
  const vendors = [...listing.matchAll(/\/vendor-(.+)-[\w-]{8}\.js$/gm)].map(([, name]) => name);
  const bundle = unpack(archive, 'package/dist/assets');
  const comments = bundle.match(/\/\*[!*](?:[^*]|\*(?!\/)){0,300}?licen[cs]e(?:[^*]|\*(?!\/)){0,1000}\*\//gi) ?? [];
  return `
The console is a bundle that holds other libraries too. Its package has no list of them or of their licences.
It has "vendor" files named ${vendors.sort().join(', ')}.
These are the licence comments in its files:

${[...new Set(comments)].join('\n\n')}`;
}

function packageNotice(archive) {
  const { name, version, license } = JSON.parse(unpack(archive, '--occurrence', 'package/package.json'));
  const parts = name.endsWith('/console') ? bundledParts(archive) : '';
  return section(
    `${name} ${version} (${license}), embedded`,
    unpack(archive, '--occurrence', 'package/LICENSE') + parts,
  );
}

const preface = `Lockstep is under the Apache License, Version 2.0. Its text is in the file LICENSE, and on Debian in
/usr/share/common-licenses/Apache-2.0.

The program also holds the work of others, under the terms below. Of @objectstack/spec it holds JSON Schemas, with
their filters changed to admit any field. Of @objectstack/console it holds the built files, with a <base> tag added to
index.html. The shared libraries that it loads come with their own notices.
`;

fs.mkdirSync(path.dirname(output), { recursive: true });
fs.writeFileSync(output, [preface, ...archives.map(packageNotice), ...libraries.map(libraryNotice)].join('\n'));
