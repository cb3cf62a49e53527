import { useState } from "react";
import { FormDialog } from "../ui/forms";

type Props = { label: string; question: string; effect: string; act: () => Promise<unknown> };

/** A button for what cannot be undone. */
export function AskFirst({ label, question, effect, act }: Props) {
  const [asking, setAsking] = useState(false);
  return (
    <>
      <button type="button" className="button" onClick={() => setAsking(true)}>
        {label}
      </button>
      {asking && (
        <FormDialog title={question} verb={label} send={act} onClose={() => setAsking(false)}>
          <p>{effect}</p>
        </FormDialog>
      )}
    </>
  );
}
