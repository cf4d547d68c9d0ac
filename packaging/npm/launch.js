// Runs the native program from this platform's package. Hooks name that program, and never come through here.
"use strict";
const { spawnSync } = require("node:child_process");

/** @param {string} name */
module.exports = (name) => {
  const platform = `mnemo-wiki-${process.platform}-${process.arch}`;
  let program;
  try {
    program = require.resolve(`${platform}/bin/${name}${process.platform === "win32" ? ".exe" : ""}`);
  } catch {
    console.error(`error: the package ${platform} is not installed`);
    console.error("hint: install mnemo-wiki with its optional dependencies, or build mnemo from source if this platform has no package");
    process.exit(1);
  }
  const ended = spawnSync(program, process.argv.slice(2), { stdio: "inherit" });
  if (ended.error) console.error(`error: cannot start ${program}: ${ended.error.message}`);
  if (ended.signal) process.kill(process.pid, ended.signal);
  process.exitCode = ended.status ?? 1;
};
