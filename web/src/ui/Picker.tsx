import { Combobox } from "@base-ui/react/combobox";
import { t } from "@lingui/core/macro";
import { Check } from "lucide-react";
import { type ReactNode, useState } from "react";
import { type Option, useMatching } from "./options";

type Props<Value extends string> = {
  /** What is being picked, such as "Status". */
  name: string;
  /** The present choice in words. */
  current: string;
  selected: readonly Value[];
  /** Called only while the list is open, with what the user has typed. */
  options: (query: string) => Option<Value>[];
  onPick: (value: Value) => void;
  multiple?: boolean;
  className?: string;
  children: ReactNode;
};

/** A button that opens a list to search and pick from. */
export function Picker<Value extends string>(props: Props<Value>) {
  const { name, current, className = "chip", children } = props;
  const [used, setUsed] = useState(false);
  if (used) return <OpenedPicker {...props} />;
  // A plain button until then: a combobox on every card would be much of the time that a board takes to draw.
  return (
    <button
      type="button"
      role="combobox"
      aria-haspopup="dialog"
      aria-expanded={false}
      className={className}
      aria-label={`${name}: ${current}`}
      title={`${name}: ${current}`}
      onClick={() => setUsed(true)}
    >
      {children}
    </button>
  );
}

function OpenedPicker<Value extends string>(props: Props<Value>) {
  const { name, current, selected, options, onPick, multiple, className = "chip", children } = props;
  const [open, setOpen] = useState(true);
  const [query, setQuery] = useState("");
  const typed = query.trim();
  const matches = useMatching()(open ? options(typed) : [], typed);
  const groups = [...Map.groupBy(matches, (option) => option.group ?? "")];
  return (
    <Combobox.Root
      multiple={multiple}
      value={multiple ? [...selected] : (selected[0] ?? null)}
      items={groups.flatMap(([, members]) => members.map((option) => option.value))}
      filter={null}
      autoHighlight
      open={open}
      onOpenChange={setOpen}
      inputValue={query}
      onInputValueChange={setQuery}
    >
      <Combobox.Trigger
        className={className}
        aria-label={`${name}: ${current}`}
        title={`${name}: ${current}`}
      >
        {children}
      </Combobox.Trigger>
      <Combobox.Portal>
        <Combobox.Positioner className="floating" align="start" sideOffset={4} collisionPadding={8}>
          <Combobox.Popup className="picker" aria-label={name}>
            <Combobox.Input
              // Base UI waits for a composition to end, and a Hangul word is being composed until its last key.
              onInput={(event) => setQuery(event.currentTarget.value)}
              placeholder={`${name}…`}
              aria-label={t`Search: ${name}`}
            />
            <Combobox.Empty>
              <p>{typed ? t`Nothing matches.` : t`Type to add one.`}</p>
            </Combobox.Empty>
            <Combobox.List>
              {groups.map(([group, members]) => (
                <Combobox.Group key={group}>
                  {group && <Combobox.GroupLabel className="picker-group">{group}</Combobox.GroupLabel>}
                  {members.map(({ value, label, icon, hint }) => (
                    <Combobox.Item key={value} value={value} onClick={() => onPick(value)}>
                      {icon}
                      <span className="clipped">{label}</span>
                      <small className="clipped">{hint}</small>
                      <Combobox.ItemIndicator render={<Check />} />
                    </Combobox.Item>
                  ))}
                </Combobox.Group>
              ))}
            </Combobox.List>
          </Combobox.Popup>
        </Combobox.Positioner>
      </Combobox.Portal>
    </Combobox.Root>
  );
}
