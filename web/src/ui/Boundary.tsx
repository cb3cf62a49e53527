import { t } from "@lingui/core/macro";
import { TriangleAlert } from "lucide-react";
import { Component, type ReactNode } from "react";
import { messageOf } from "../sync/api";
import { Empty } from "./messages";

/** Catches a part that could not be drawn, or not be loaded because the hub stopped or was upgraded. */
export class Boundary extends Component<{ children: ReactNode }, { problem?: string }> {
  state: { problem?: string } = {};

  static getDerivedStateFromError(error: unknown) {
    return { problem: messageOf(error) };
  }

  render() {
    if (this.state.problem === undefined) return this.props.children;
    return (
      <Empty icon={TriangleAlert} title={t`This could not be shown`}>
        <p>{this.state.problem}</p>
        <button type="button" className="button" onClick={() => location.reload()}>
          {t`Reload the page`}
        </button>
      </Empty>
    );
  }
}
