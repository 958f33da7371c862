/** Text that every layer needs: SQL tokens and quoting, sizes, near matches. */
@NullMarked
package dev.cadastre.internal.text;

import org.jspecify.annotations.NullMarked;
