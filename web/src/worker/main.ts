// The service worker, which is built by itself. A module that adds handlers is imported here.
import "./files";
import "./notifications";
