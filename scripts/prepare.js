// Builds dist/ after `npm ci` and before the package is packed or installed from git.
import { execSync } from 'node:child_process';
import { existsSync } from 'node:fs';

// An install without dev dependencies has no compiler, and brings its own dist/.
if (existsSync('node_modules/typescript')) {
  // The functions' archive has no command.
  execSync(existsSync('cli') ? 'npm run bundle' : 'npm run build', { stdio: 'inherit' });
} else if (process.env.npm_config_global === 'true' && !existsSync('dist')) {
  // In global mode npm installs no compiler, and links to a clone that it then deletes.
  console.error(`npm cannot build gke-parity during a global install. Pack it first:

  npm install --global "./$(npm pack --silent GIT-URL)"
`);
  process.exitCode = 1;
}
