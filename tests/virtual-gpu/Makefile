# Builds libvgpu.so. The test set-up runs this with BUILD in the cache. See README.md.
ROCM_PREFIX ?= /usr
BUILD ?= build
LIBDRM_INCLUDE ?= /usr/include/libdrm
CXXFLAGS ?= -O2 -g

# -idirafter keeps the prefix's unrelated headers from hiding the system's.
FLAGS = -std=c++17 -Wall -Wextra -Werror -fPIC -pthread -idirafter $(ROCM_PREFIX)/include $(CXXFLAGS)
# A preloaded library must not load the system's libstdc++: the runtimes may need a newer one.
SHARED = -shared -static-libstdc++ -static-libgcc -Wl,--exclude-libs,ALL

OBJECTS = $(patsubst %.cpp,$(BUILD)/%.o,$(wildcard *.cpp))

$(BUILD)/libvgpu.so: $(OBJECTS) exports.map
	$(CXX) $(FLAGS) $(SHARED) -Wl,--version-script=exports.map -Wl,-z,defs $(OBJECTS) -ldl -o $@

$(BUILD)/%.o: %.cpp | $(BUILD)/drm
	$(CXX) $(FLAGS) -isystem $(LIBDRM_INCLUDE) -isystem $(BUILD) -MMD -c $< -o $@

# <linux/kfd_ioctl.h> includes <drm/drm.h>, which Debian 12 only ships as <libdrm/drm.h>.
$(BUILD)/drm:
	mkdir -p $(BUILD)
	ln -s $(LIBDRM_INCLUDE) $@

-include $(OBJECTS:.o=.d)
