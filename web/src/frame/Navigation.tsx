import { t } from "@lingui/core/macro";
import { Menu, Search } from "lucide-react";
import { useState } from "react";
import { Link, useLocation } from "wouter";
import { Keys } from "../commands/Keys";
import { openPalette, perform } from "../commands/overlay";
import logo from "../ui/logo.svg";
import { Modal, ModalHeader } from "../ui/Modal";
import { SETTINGS } from "./commands";
import { ENTRIES, type Entry } from "./pages";
import { SyncState } from "./SyncState";

export function Sidebar() {
  return (
    <nav className="sidebar" aria-label={t`Main`}>
      <Link href="/" className="brand" aria-label="Quarterdeck">
        <img src={logo} alt="" width={20} height={20} />
        <span className="nav-title">Quarterdeck</span>
      </Link>
      <SearchButton />
      <Links section="work" />
      <p className="nav-heading">
        <span className="nav-title">{t`Workspace`}</span>
      </p>
      <Links section="manage" />
      <div className="sidebar-foot">
        <SyncState />
        {SETTINGS.map((command) => (
          <button
            key={command.title}
            type="button"
            className="icon-button"
            aria-label={command.title}
            title={command.title}
            onClick={() => perform(command, {})}
          >
            <command.icon />
          </button>
        ))}
      </div>
    </nav>
  );
}

export function BottomBar() {
  const [open, setOpen] = useState(false);
  const close = () => setOpen(false);
  return (
    <nav className="bottom-bar" aria-label={t`Main`}>
      <Links section="work" />
      <SearchButton />
      <button type="button" className="nav-item" aria-haspopup="dialog" onClick={() => setOpen(true)}>
        <Menu /> {t`More`}
      </button>
      <Modal open={open} onClose={close} className="sheet">
        <ModalHeader title={t`Workspace`} />
        <Links section="manage" onFollow={close} />
        <hr />
        {SETTINGS.filter((command) => !command.keys).map((command) => (
          <button
            key={command.title}
            type="button"
            className="nav-item"
            onClick={() => {
              close();
              perform(command, {});
            }}
          >
            <command.icon /> {command.title}
          </button>
        ))}
        <SyncState />
      </Modal>
    </nav>
  );
}

function SearchButton() {
  return (
    <button type="button" className="nav-item" title={t`Search or run a command`} onClick={openPalette}>
      <Search /> <span className="nav-title">{t`Search`}</span>
      <span className="nav-keys" aria-hidden>
        <Keys shortcut="mod+k" />
      </span>
    </button>
  );
}

function Links({ section, onFollow }: { section: Entry["section"]; onFollow?: () => void }) {
  const [path] = useLocation();
  const here = path.startsWith("/issues/") ? "/" : `/${path.split("/")[1]}`;
  return ENTRIES.filter((entry) => entry.section === section).map(({ href, title, icon: Icon, Badge }) => (
    <Link
      key={href}
      href={href}
      className="nav-item"
      title={title}
      aria-current={href === here || href === path ? "page" : undefined}
      onClick={onFollow}
    >
      <Icon /> <span className="nav-title">{title}</span>
      {Badge && (
        <span className="nav-badge">
          <Badge />
        </span>
      )}
    </Link>
  ));
}
