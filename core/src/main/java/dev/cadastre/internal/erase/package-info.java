/** Removes rows from storage and history, and checks that they are gone. */
@NullMarked
package dev.cadastre.internal.erase;

import org.jspecify.annotations.NullMarked;
