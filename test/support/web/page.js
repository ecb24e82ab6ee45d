// A page that loads extensions as Argo CD's does: React is a global, and the theme is a class above them.
import React from 'react';
import { createRoot } from 'react-dom/client';

const h = React.createElement;
const registered = {};
window.React = React;
window.extensionsAPI = {
  registerAppViewExtension: (View, _title, _icon, isShown) => Object.assign(registered, { View, isShown }),
  registerStatusPanelExtension: (Panel, _title, _id, Flyout) => Object.assign(registered, { Panel, Flyout }),
};

function Page({ commits }) {
  const [application, setApplication] = React.useState();
  const [isDark, setDark] = React.useState(matchMedia('(prefers-color-scheme: dark)').matches);
  const [isOpen, setOpen] = React.useState(false);
  const [syncing, setSyncing] = React.useState(false);
  React.useEffect(() => {
    const load = async () => setApplication(await (await fetch('api/v1/applications/shop')).json());
    const timer = setInterval(load, 2000);
    load();
    return () => clearInterval(timer);
  }, []);
  if (!application) return null;

  async function commit(name) {
    setSyncing(true);
    const request = { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify({ name }) };
    await fetch('commit', request).finally(() => setSyncing(false));
  }
  const { View, Panel, Flyout, isShown } = registered;
  const button = (label, onClick, disabled) => h('button', { key: label, type: 'button', onClick, disabled }, label);
  return h(
    'div',
    { className: isDark ? 'theme-dark' : 'theme-light' },
    h(
      'header',
      { 'data-has-view': isShown(application) },
      h(Panel, { application, openFlyout: () => setOpen(true) }),
      h(
        'nav',
        {},
        commits.map((name) => button(name, () => commit(name), syncing)),
        button('Switch the theme', () => setDark(!isDark)),
      ),
    ),
    isOpen ? h('aside', {}, h(Flyout, { application })) : h('main', {}, h(View, { application })),
  );
}

window.addEventListener('load', async () => {
  const commits = await (await fetch('commit')).json();
  createRoot(document.querySelector('#page')).render(h(Page, { commits }));
});
