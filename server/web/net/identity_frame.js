// The script of identity.html.

import { lendIdentity } from "./identity.js";

lendIdentity();
