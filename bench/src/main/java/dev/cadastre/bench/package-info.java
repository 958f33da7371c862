/** Benchmarks of Cadastre against its peers, each figure beside a peer's from the same run. */
@NullMarked
package dev.cadastre.bench;

import org.jspecify.annotations.NullMarked;
