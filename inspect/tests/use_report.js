// Appended to the report on a drive with a panic in it. It uses the page, and leaves its verdict in the title.

{
  const check = (what, holds) => {
    if (!holds) throw new Error(what);
  };
  const drawNow = () => panels.forEach((panel) => panel.draw?.());
  const slideTo = (time) => {
    Object.assign(byId("slider"), { value: time }).dispatchEvent(new Event("input"));
    drawNow();
  };
  try {
    slideTo(1);
    const early = byId("scene").toDataURL();
    slideTo(6);
    check("the slider moves the scene", byId("scene").toDataURL() !== early && byId("clock").value === "6.000 s");
    check("goals and agenda are shown", /Mission.*ExecuteTrajectory/s.test(byId("agent").textContent));
    check("the fault is listed", byId("incidents").textContent.includes("plan-trajectory panicked"));

    byId("commands").querySelector("button").click();
    drawNow();
    check("a command leads back to its reading", /execute-trajectory.*reading from simulator/s.test(byId("chain").textContent));

    const plotted = byId("plots").children.length;
    Object.assign(byId("series"), { value: "state.position.x" }).dispatchEvent(new Event("change"));
    drawNow();
    check("a plot can be added", byId("plots").children.length === plotted + 1);
    check("latency has histograms", byId("histograms").querySelector("canvas"));
    check("the wiring is drawn", byId("wiring").querySelectorAll("path").length > 20);
    document.title = "usable";
  } catch (error) {
    document.title = `broken: ${error.message}`;
  }
}
