import { locale } from "../i18n/language";
import { clock, day, isToday } from "./format";

export function Time({ at }: { at: string }) {
  const moment = new Date(at);
  return (
    <time dateTime={at} title={moment.toLocaleString(locale)}>
      {(isToday(moment) ? clock : day).format(moment)}
    </time>
  );
}
