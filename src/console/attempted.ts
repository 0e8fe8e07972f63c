import { EdgeweaveError } from "../errors.ts";

/** As `attempt`, for work that is awaited. */
export async function attempted<T>(work: () => Promise<T>): Promise<T | EdgeweaveError> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof EdgeweaveError) return error;
    throw error;
  }
}
