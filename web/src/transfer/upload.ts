import { write } from "../sync/api";
import { newId } from "../sync/ids";

const PART_BYTES = 1 << 20;

/** Gives the id by which the hub knows the file. */
export async function upload(file: Blob): Promise<string> {
  const id = newId();
  let start = 0;
  do {
    await write("upload_import", { upload: id, data: await base64(file.slice(start, start + PART_BYTES)) });
    start += PART_BYTES;
  } while (start < file.size);
  return id;
}

function base64(part: Blob): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result).split(",")[1] ?? "");
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(part);
  });
}
