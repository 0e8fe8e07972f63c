import { shop } from "./shop.ts";

const app = shop({ build: "renamed", node: "refund" });
export const { Thread, Registry, Directory } = app;
export default app;
