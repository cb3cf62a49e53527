import { useVirtualizer } from "@tanstack/react-virtual";
import { ArrowDown } from "lucide-react";
import { type ReactNode, useCallback, useLayoutEffect, useRef, useState } from "react";

const NEAR_END_PIXELS = 40;

type Props<Row> = {
  label: string;
  className: string;
  rows: readonly Row[];
  /** A guess; each row is measured once it is drawn. */
  rowHeight: number;
  /** Starts at the end and stays there as rows arrive, unless the reader has scrolled up. */
  followEnd?: boolean;
  children: (row: Row) => ReactNode;
};

/** Draws only the rows that are in view. */
export function VirtualList<Row extends { id: string | number }>(props: Props<Row>) {
  const { label, className, rows, rowHeight, followEnd = false, children } = props;
  const scroller = useRef<HTMLElement>(null);
  const lastTop = useRef(0);
  const [following, setFollowing] = useState(followEnd);
  const list = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    getItemKey: useCallback((index: number) => rows[index]?.id ?? index, [rows]),
    estimateSize: () => rowHeight,
    overscan: 4,
    useFlushSync: false,
  });
  const height = list.getTotalSize();

  useLayoutEffect(() => {
    if (!following || !scroller.current) return;
    scroller.current.scrollTop = height;
    lastTop.current = scroller.current.scrollTop;
  }, [following, height]);

  // Growing rows also move the end away, so only a move upwards means that the reader has left it.
  function noticeReader({ scrollTop, scrollHeight, clientHeight }: HTMLElement) {
    if (scrollHeight - scrollTop - clientHeight < NEAR_END_PIXELS) setFollowing(true);
    else if (scrollTop < lastTop.current) setFollowing(false);
    lastTop.current = scrollTop;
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
        <button type="button" className="button" onClick={() => setFollowing(true)}>
          <ArrowDown /> Jump to the end
        </button>
      )}
    </div>
  );
}
