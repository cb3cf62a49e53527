import { t } from "@lingui/core/macro";
import { Search } from "lucide-react";
import { useState } from "react";
import { ModalHeader } from "../ui/Modal";
import { useMatching } from "../ui/options";
import { GROUPS } from "./all";
import { Keys } from "./Keys";
import { shortcutsOf } from "./strokes";

const ENTRIES = GROUPS.flatMap(({ title: group, commands }) =>
  commands
    .filter((command) => command.keys)
    .map((command) => ({
      group,
      value: command.title,
      label: command.title,
      shortcuts: shortcutsOf(command),
      aliases: [...shortcutsOf(command), ...Object.values(command.say).flat()],
    })),
);

export function Help() {
  const [query, setQuery] = useState("");
  const groups = [...Map.groupBy(useMatching()(ENTRIES, query.trim()), (entry) => entry.group)];
  return (
    <>
      <ModalHeader title={t`Keyboard shortcuts`} />
      <div className="search-field">
        <Search />
        <input
          // biome-ignore lint/a11y/noAutofocus: a dialog takes the focus anyway
          autoFocus
          aria-label={t`Search the shortcuts`}
          placeholder={`${t`Search the shortcuts`}…`}
          value={query}
          onChange={(event) => setQuery(event.target.value)}
        />
      </div>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: what scrolls must be within reach of the keyboard */}
      <div className="help-groups" tabIndex={0}>
        <div>
          {!groups.length && <p className="muted">{t`Nothing matches.`}</p>}
          {groups.map(([group, entries]) => (
            <section key={group}>
              <h3>{group}</h3>
              <dl>
                {entries.map(({ label, shortcuts }) => (
                  <div key={label}>
                    <dt>{label}</dt>
                    {shortcuts.map((shortcut) => (
                      <dd key={shortcut}>
                        <Keys shortcut={shortcut} />
                      </dd>
                    ))}
                  </div>
                ))}
              </dl>
            </section>
          ))}
        </div>
      </div>
    </>
  );
}
