import { shop } from "./shop.ts";

const app = shop({ build: "first" });
export const { Thread, Registry, Directory } = app;
export default app;
