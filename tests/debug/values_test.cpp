#include "session.h"

namespace warpstep::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

constexpr const char* kTour = "debug/programs/tour.cu";
constexpr const char* kShape = "{corners = {{x = 1.5, y = 2}, {x = 3, y = 4}}, id = 9}";

TEST(Values, OfEveryMemorySpaceInAKernel) {
  Session debug(kTour, {"--focus", "1 5"});
  debug("break " + debug.at("STORE"));
  debug("run");
  EXPECT_THAT(debug("info locals"),
              AllOf(HasSubstr("at = 69\n"), HasSubstr("pair = {69, 0}\n"), HasSubstr("sum = 6\n"),
                    HasSubstr("staged = {192, 195,")));
  EXPECT_THAT(debug("info args"), HasSubstr("round = 0\n"));
  EXPECT_THAT(debug("info globals"), HasSubstr("scale = 3\n"));
  EXPECT_EQ(debug.value("shape"), kShape);
  EXPECT_EQ(debug.value("shape.corners[0].x * scale"), "4.5");
  EXPECT_EQ(debug.value("staged[63 - threadIdx.x]"), "366");
  EXPECT_THAT(debug.value("staged"), testing::EndsWith(", 378, 381}"));
  EXPECT_EQ(debug.value("blockIdx.x * blockDim.x + threadIdx.x == at"), "true");
  EXPECT_EQ(debug("print/x at"), "at = 0x45\n");
  EXPECT_EQ(debug("whatis out"), "type = int *\n");
  EXPECT_THAT(debug.value("missing"), AllOf(HasSubstr("error: "), HasSubstr("missing")));

  debug("set var sum = 1000");
  debug("next");
  EXPECT_EQ(debug.value("out[69]"), "1375");
}

TEST(Values, OnTheHostAlsoThroughADevicePointer) {
  Session debug(kTour);
  debug("break " + debug.at("PRINT"));
  debug("run");
  EXPECT_EQ(debug.value("shape"), kShape);
  EXPECT_THAT(debug("info locals"), HasSubstr("last = 592\n"));
  EXPECT_EQ(debug.value("out[255]"), "592");
  EXPECT_EQ(debug.value("*out@2"), "{204, 202}");
  EXPECT_EQ(debug.value("square(last = 4)"), "16");
  EXPECT_THAT(debug("continue"), HasSubstr("last 4\n"));
}

TEST(Values, OfTheHostWhileAKernelIsStopped) {
  Session debug(kTour);
  debug("run");
  EXPECT_THAT(debug("info threads"), HasSubstr("* gpu  walk block (0,0,0) thread (0,0,0)"));
  EXPECT_THAT(debug("thread 1"), debug.stopsAt("LAUNCH"));
  EXPECT_EQ(debug.value("shape.id"), "9");
  EXPECT_THAT(debug("thread gpu"), debug.stopsAt("FIRST"));
  EXPECT_EQ(debug.value("blockDim.x"), "64");
}

}  // namespace
}  // namespace warpstep::test
