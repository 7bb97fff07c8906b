import koffi from "koffi";

export const libc = koffi.load("libc.so.6");
