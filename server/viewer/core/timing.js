/** @param {number} ms @returns {Promise<void>} */
export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** Returns a function that has draw run in the next frame, once however often it is called. @param {() => void} draw */
export function onceAFrame(draw) {
  let isPending = false;
  return () => {
    if (isPending) return;
    isPending = true;
    requestAnimationFrame(() => {
      isPending = false;
      draw();
    });
  };
}

const longestRest = 5000;

/**
 * Returns a function that asks for some work. Requests that come during it share one more round. The work rests for
 * three times as long as it took, so a large page does not keep the server busy.
 * @param {() => Promise<void>} work must not fail
 */
export function paced(work, shortestRest = 100) {
  let isWanted = false;
  let isWorking = false;
  return async () => {
    isWanted = true;
    if (isWorking) return;
    isWorking = true;
    while (isWanted) {
      isWanted = false;
      const start = performance.now();
      await work();
      await sleep(shortestRest + Math.min(3 * (performance.now() - start), longestRest));
    }
    isWorking = false;
  };
}
