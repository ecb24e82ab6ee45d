// The entry point of the extension for Argo CD's web UI.
import type { ComponentType } from 'react';
import type { Application, AppProps } from './argo.js';
import { packagesOf } from './packages.js';
import { Panel, type PanelProps } from './panel.js';
import style from './style.css';
import { View } from './view.js';

declare const extensionsAPI: {
  registerAppViewExtension(
    view: ComponentType<AppProps>,
    title: string,
    icon: string,
    isShown: (application: Application) => boolean,
  ): void;
  registerStatusPanelExtension(
    panel: ComponentType<PanelProps>,
    title: string,
    id: string,
    flyout: ComponentType<AppProps>,
  ): void;
};

document.head.append(Object.assign(document.createElement('style'), { textContent: style }));
extensionsAPI.registerAppViewExtension(View, 'Temporal', 'fa-code-branch', (app) => packagesOf(app).length > 0);
extensionsAPI.registerStatusPanelExtension(Panel, 'Temporal', 'temporal_gitops', View);
