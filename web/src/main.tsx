import "@fontsource-variable/inter/wght.css";
import "./ui/tokens.css";
import "./ui/base.css";
import "./ui/controls.css";
import "./ui/layout.css";
import "./ui/markdown.css";
import { CSPProvider } from "@base-ui/react/csp-provider";
import { I18nProvider } from "@lingui/react";
import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { App } from "./App";
import { i18n } from "./i18n/language";
import { indexSoon } from "./search/source";
import { keepInSync } from "./sync/feed";
import { keepAppInstalled } from "./sync/install";

document.documentElement.lang = i18n.locale;
void keepInSync();
indexSoon();
keepAppInstalled();
createRoot(document.getElementById("app") as HTMLElement).render(
  <StrictMode>
    <I18nProvider i18n={i18n}>
      {/* The content security policy refuses style elements. */}
      <CSPProvider disableStyleElements>
        <App />
      </CSPProvider>
    </I18nProvider>
  </StrictMode>,
);
