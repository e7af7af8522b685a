// The operator's page in Chromium.
import { useBrowser } from './console.mjs';

export async function signIn(window, login) {
  await window.page.getByLabel('E-mail').fill(login.email);
  await window.page.getByLabel('Password').fill(login.password);
  await window.click('Sign in');
}

/** At the top of a file. Gives `openPage`, in whose windows a breach of the content security policy is an error. */
export function useOpsPage() {
  const newWindow = useBrowser();
  return async (t, server, place = '') => {
    const window = await newWindow(t, server.url);
    // Taking a picture injects a style, which is not the page's doing.
    await window.page.addInitScript(`addEventListener('securitypolicyviolation', (event) => {
      if (event.sourceFile.includes('/_ops/')) reportError(new Error(event.violatedDirective));
    })`);
    await window.page.goto(`${server.url}/_ops${place}`);
    return window;
  };
}

export const regionOf = ({ page }, name) => page.getByRole('region', { name });
