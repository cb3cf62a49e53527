import { t } from "@lingui/core/macro";
import { useVirtualizer } from "@tanstack/react-virtual";
import { ArrowDown } from "lucide-react";
import { type ReactNode, useCallback, useLayoutEffect, useRef, useState } from "react";

const NEAR_END_PIXELS = 24;

function isNearEnd({ scrollHeight, scrollTop, clientHeight }: HTMLElement): boolean {
  return scrollHeight - scrollTop - clientHeight < NEAR_END_PIXELS;
}

type Props<Row> = {
  label: string;
  className: string;
  rows: readonly Row[];
  /** A guess; each row is measured once it is drawn. */
  rowHeight: (row: Row) => number;
  /** Starts at the end and stays there as rows arrive, unless the reader has scrolled up. */
  followEnd?: boolean;
  children: (row: Row) => ReactNode;
};

/** Draws only the rows that are in view. */
export function VirtualList<Row extends { id: string | number }>(props: Props<Row>) {
  const { label, className, rows, rowHeight, followEnd = false, children } = props;
  const scroller = useRef<HTMLElement>(null);
  const topAtEnd = useRef(0);
  const [following, setFollowing] = useState(followEnd);
  const list = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    getItemKey: useCallback((index: number) => rows[index]?.id ?? index, [rows]),
    estimateSize: (index) => rowHeight(rows[index] as Row),
    overscan: 4,
    useFlushSync: false,
  });
  const height = list.getTotalSize();

  // Growing rows also move the end away, so only a move upwards means that the reader has left it.
  useLayoutEffect(() => {
    const element = scroller.current;
    if (!following || !element || (!isNearEnd(element) && element.scrollTop < topAtEnd.current)) return;
    element.scrollTop = height;
    topAtEnd.current = element.scrollTop;
  }, [following, height]);

  function follow() {
    topAtEnd.current = scroller.current?.scrollTop ?? 0;
    setFollowing(true);
  }

  function noticeReader(element: HTMLElement) {
    if (isNearEnd(element)) follow();
    else if (element.scrollTop < topAtEnd.current) setFollowing(false);
  }

  return (
    <div className="virtual">
      <section
        ref={scroller}
        className={className}
        aria-label={label}
        onScroll={followEnd ? (event) => noticeReader(event.currentTarget) : undefined}
      >
        <div style={{ height }}>
          {list.getVirtualItems().map(({ key, index, start }) => (
            <div key={key} ref={list.measureElement} data-index={index} style={{ top: start }}>
              {children(rows[index] as Row)}
            </div>
          ))}
        </div>
      </section>
      {followEnd && !following && (
        <button type="button" className="button" onClick={follow}>
          <ArrowDown /> {t`Jump to the end`}
        </button>
      )}
    </div>
  );
}
