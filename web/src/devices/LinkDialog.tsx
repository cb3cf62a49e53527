import { t } from "@lingui/core/macro";
import { TriangleAlert } from "lucide-react";
import { encode } from "uqr";
import { CopyButton } from "../ui/Copy";
import { Modal, ModalHeader } from "../ui/Modal";

export type Offer = { title: string; advice: string; link: string };

export function LinkDialog({ offer, onClose }: { offer: Offer; onClose: () => void }) {
  const shared = offer.link.startsWith("https:");
  return (
    <Modal open onClose={onClose} className="link-dialog">
      <ModalHeader title={offer.title} />
      <div className="link-dialog-body">
        <p>{offer.advice}</p>
        {shared ? (
          <QrCode text={offer.link} />
        ) : (
          <p className="muted">{t`The hub is not shared, so this link works only on its own machine.`}</p>
        )}
        <span className="command">
          <code>{offer.link}</code>
          <CopyButton text={offer.link} />
        </span>
        <p className="caution">
          <TriangleAlert /> {t`Whoever has this link can run any code on the owner's machine.`}
        </p>
      </div>
    </Modal>
  );
}

/** Black on white in either theme, as some scanners read nothing else. */
function QrCode({ text }: { text: string }) {
  const { data, size } = encode(text, { border: 4 });
  const squares = data.flatMap((row, y) => row.map((dark, x) => (dark ? `M${x} ${y}h1v1h-1z` : "")));
  return (
    <svg className="qr-code" viewBox={`0 0 ${size} ${size}`} role="img" aria-label={t`QR code of the link`}>
      <rect width={size} height={size} fill="#fff" />
      <path d={squares.join("")} fill="#000" shapeRendering="crispEdges" />
    </svg>
  );
}
