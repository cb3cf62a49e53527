/** Undefined where local storage is full or switched off, which must not stop the app. */
export function inStorage<T>(use: (storage: Storage) => T): T | undefined {
  try {
    return use(localStorage);
  } catch {
    return undefined;
  }
}
