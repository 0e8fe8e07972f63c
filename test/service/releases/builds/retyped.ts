import * as z from "zod";
import { shop } from "./shop.ts";

const app = shop({ build: "retyped", amount: z.string() });
export const { Thread, Registry, Directory } = app;
export default app;
