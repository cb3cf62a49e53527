import { useEffect, useState } from "react";
import { messageOf, write } from "../sync/api";
import type { Input, Output } from "../sync/types";
import { upload } from "./upload";

export type Plan = Output<"plan_import">;
export type DateOrder = Input<"plan_import">["dates"];

type Stage =
  | { is: "waiting" | "reading" }
  | { is: "planned"; plan: Plan; upload: string }
  | { is: "importing"; plan: Plan; steps: number }
  | { is: "done"; added: number; notes: string[] }
  | { is: "failed"; problem: string; added: number };

/** Plans again whenever the file or a choice changes. Nothing is added before `start`. */
export function useImport(file: File | undefined, project: string | null, dates: DateOrder) {
  const [stage, setStage] = useState<Stage>({ is: "waiting" });

  useEffect(() => {
    if (!file) return;
    let current = true;
    setStage({ is: "reading" });
    upload(file)
      .then(async (id): Promise<Stage> => {
        return {
          is: "planned",
          upload: id,
          plan: await write("plan_import", { upload: id, project, dates }),
        };
      })
      .catch((error): Stage => ({ is: "failed", problem: messageOf(error), added: 0 }))
      .then((next) => current && setStage(next));
    return () => {
      current = false;
    };
  }, [file, project, dates]);

  async function start() {
    if (stage.is !== "planned") return;
    const { plan } = stage;
    const notes = [...plan.notes];
    let added = 0;
    try {
      for (let steps = 0; steps < plan.steps; steps++) {
        setStage({ is: "importing", plan, steps });
        const step = await write("continue_import", { upload: stage.upload });
        added += step.keys.length;
        notes.push(...step.notes);
      }
      setStage({ is: "done", added, notes });
    } catch (error) {
      setStage({ is: "failed", problem: messageOf(error), added });
    }
  }
  return { stage, start };
}
